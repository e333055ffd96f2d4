# Somebody else's subnets and group. Only the rule and the endpoint are ours.
name: guest
subnets:
  - id: subnet-0123456789abcdef2
  - id: subnet-0123456789abcdef3
securityGroups:
  shared:
    id: sg-0123456789abcdef0
    ingress:
      - {ports: 9100, from: vpc}
endpoints: [sts]
