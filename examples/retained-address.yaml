# `down` hands the address over to the account, for the next network to borrow.
name: heir
nat: single
teardown:
  addresses: retain
