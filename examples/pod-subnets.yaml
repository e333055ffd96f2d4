# Pods get their addresses from a range of their own, in a subnet per zone.
name: roomy
cidr: 10.0.0.0/20
secondaryCidrs: [100.64.0.0/16]
podSubnets: true
nat: single
