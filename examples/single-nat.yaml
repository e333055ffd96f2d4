# Two named zones that share one NAT gateway: cheaper, and without egress if its zone fails.
name: green
region: us-east-1
zones: [use1-az1, use1-az2]
nat: single
