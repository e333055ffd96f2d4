# main.tf describes the same network.
version: 1
name: bench
region: eu-west-1
cidr: 10.0.0.0/16
zones: 3
nat: per-zone
