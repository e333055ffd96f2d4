//! The AWS calls that vpcward makes.
