//! The record of what vpcward owns, and its DynamoDB form.
