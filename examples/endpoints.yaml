# Image pulls bypass the NAT gateway. Interface endpoints stand in the small subnet that is meant for them.
name: thrifty
region: us-east-1
endpoints: [s3, ecr.api, ecr.dkr]
subnets:
  - {zone: use1-az1, role: public}
  - {zone: use1-az1, role: private}
  - {zone: use1-az1, role: private, name: endpoints, cidr: 10.0.240.0/26, endpoints: true}
