# Subnets of our own in somebody else's VPC, beside whatever other networks it holds.
name: tenant
vpc: vpc-0123456789abcdef0
zones: 2
nat: single
