# IPv6 beside IPv4. Private subnets send IPv6 through an egress-only gateway.
name: dual
nat: single
ipv6: true
