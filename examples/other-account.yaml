# Builds the network in another account, through the role that `vpcward deploy --target-account` creates there.
name: abroad
account: "210987654321"
region: ap-southeast-2
nat: single
