# A mount target in each zone, for a file system that exists already.
name: stateful
nat: single
fileSystems: [{id: fs-0123456789abcdef0}]
