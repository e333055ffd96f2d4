# Built from the stack's account, through the role that infra/target-role.yaml makes in this one.
name: abroad
account: "210987654321"
region: ap-southeast-2
nat: single
