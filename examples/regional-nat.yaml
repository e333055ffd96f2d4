# One NAT gateway for the region, with an address in each zone.
name: regional
zones: 2
nat: regional
