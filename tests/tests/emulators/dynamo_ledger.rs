//! The ledger's contract, on DynamoDB.

use std::sync::Arc;

use aws_config::SdkConfig;
use aws_sdk_dynamodb::types::{
    AttributeDefinition, BillingMode, KeySchemaElement, KeyType, ScalarAttributeType,
};
use vpcward_ledger::DynamoStore;
use vpcward_model::RunId;

use crate::support::emulator::{Emulator, HOME_REGION};

/// A new table with the ledger's keys.
pub(crate) async fn table(config: &SdkConfig) -> String {
    let table = format!("ledger-{}", RunId::generate());
    let mut create = aws_sdk_dynamodb::Client::new(config).create_table().table_name(&table);
    for (name, role) in [("pk", KeyType::Hash), ("sk", KeyType::Range)] {
        let attribute = AttributeDefinition::builder()
            .attribute_name(name)
            .attribute_type(ScalarAttributeType::S);
        let key = KeySchemaElement::builder().attribute_name(name).key_type(role);
        create = create
            .attribute_definitions(attribute.build().unwrap())
            .key_schema(key.build().unwrap());
    }
    create.billing_mode(BillingMode::PayPerRequest).send().await.unwrap();
    table
}

#[tokio::test]
async fn the_dynamodb_store_keeps_the_contract() {
    let config = Emulator::ministack().config(HOME_REGION).await;
    vpcward_tests::contract::run(Arc::new(DynamoStore::new(&config, table(&config).await))).await;
}
