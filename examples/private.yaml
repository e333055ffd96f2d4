# No path to the internet. Nodes reach AWS through the endpoints that EKS needs, and one for logs.
name: sealed
zones: 2
internetGateway: false
presets: [private-eks]
endpoints: [logs]
