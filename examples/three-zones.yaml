# A public and a private subnet in each of three zones, and a NAT gateway per zone.
version: 1
name: blue
region: eu-west-1
cidr: 10.0.0.0/16
zones: 3
nat: per-zone
tags:
  team: platform
