//! The store of a deployed stack.

use std::{collections::HashMap, error::Error as StdError, time::Duration};

use async_trait::async_trait;
use aws_config::{SdkConfig, timeout::TimeoutConfig};
use aws_sdk_dynamodb::{
    Client,
    error::{DisplayErrorContext, ProvideErrorMetadata, SdkError},
    operation::transact_write_items::TransactWriteItemsError,
    types::{AttributeValue, ConditionCheck, Delete, Put, TransactWriteItem},
};
use serde::{Deserialize, Serialize};
use serde_json::Value;

use crate::{Item, Key, Store, StoreError, Write};

type Attributes = HashMap<String, AttributeValue>;

/// Parallel branches all check the lease's item, and DynamoDB cancels transactions that collide on an
/// item. That clears in milliseconds, so it is retried here rather than by the state machine. The
/// pauses come to 15 seconds at most, which is within an intent's deadline.
const COLLISION_TRIES: u32 = 16;

/// A DynamoDB table with the string keys `pk` and `sk`.
#[derive(Clone, Debug)]
pub struct DynamoStore {
    client: Client,
    table: String,
}

#[derive(Serialize, Deserialize)]
struct Row {
    pk: String,
    sk: String,
    revision: u64,
    format: u32,
    body: Value,
}

impl DynamoStore {
    /// The table of this name.
    pub fn new(config: &SdkConfig, table: impl Into<String>) -> Self {
        let timeouts = TimeoutConfig::builder().operation_attempt_timeout(Duration::from_secs(5));
        let config = config.to_builder().timeout_config(timeouts.build()).build();
        Self { client: Client::new(&config), table: table.into() }
    }

    fn action(&self, write: &Write) -> Result<TransactWriteItem, StoreError> {
        let (key, revision) = write.condition();
        let (condition, values) = at_revision(revision);
        let action = TransactWriteItem::builder();
        let action = match write {
            Write::Put(item) => {
                let put = Put::builder().table_name(&self.table).set_item(Some(encode(item)?));
                let put =
                    put.condition_expression(condition).set_expression_attribute_values(values);
                action.put(put.build().map_err(broken)?)
            }
            Write::Check(..) => {
                let check =
                    ConditionCheck::builder().table_name(&self.table).set_key(Some(key_of(key)));
                let check =
                    check.condition_expression(condition).set_expression_attribute_values(values);
                action.condition_check(check.build().map_err(broken)?)
            }
            Write::Delete(..) => {
                let delete = Delete::builder().table_name(&self.table).set_key(Some(key_of(key)));
                let delete =
                    delete.condition_expression(condition).set_expression_attribute_values(values);
                action.delete(delete.build().map_err(broken)?)
            }
        };
        Ok(action.build())
    }
}

#[async_trait]
impl Store for DynamoStore {
    async fn get(&self, key: &Key) -> Result<Option<Item>, StoreError> {
        let call = self.client.get_item().table_name(&self.table).set_key(Some(key_of(key)));
        let reply = call.consistent_read(true).send().await.map_err(|error| failure(&error))?;
        reply.item.map(decode).transpose()
    }

    async fn query(&self, partition: &str) -> Result<Vec<Item>, StoreError> {
        let call = self
            .client
            .query()
            .table_name(&self.table)
            .key_condition_expression("pk = :pk")
            .expression_attribute_values(":pk", AttributeValue::S(partition.to_owned()))
            .consistent_read(true);
        let rows = call.into_paginator().items().send().try_collect().await;
        rows.map_err(|error| failure(&error))?.into_iter().map(decode).collect()
    }

    async fn commit(&self, writes: &[Write]) -> Result<(), StoreError> {
        let actions =
            writes.iter().map(|write| self.action(write)).collect::<Result<Vec<_>, _>>()?;
        for tries in 1..=COLLISION_TRIES {
            // The SDK gives each call a token, so its own retries cannot conflict with themselves.
            let call = self.client.transact_write_items().set_transact_items(Some(actions.clone()));
            let Err(error) = call.send().await else { return Ok(()) };
            let Some(TransactWriteItemsError::TransactionCanceledException(cancelled)) =
                error.as_service_error()
            else {
                return Err(failure(&error));
            };
            let reasons = cancelled.cancellation_reasons();
            let first = |code: &str| reasons.iter().position(|reason| reason.code() == Some(code));
            if let Some(index) = first("ConditionalCheckFailed") {
                return Err(StoreError::Conflict(index));
            }
            if first("ValidationError").is_some() {
                return Err(broken(cancelled));
            }
            tokio::time::sleep(Duration::from_millis(fastrand::u64(..20 << tries.min(6)))).await;
        }
        Err(StoreError::Unavailable("DynamoDB kept cancelling the transaction".to_owned()))
    }
}

fn at_revision(revision: u64) -> (&'static str, Option<Attributes>) {
    if revision == 0 {
        return ("attribute_not_exists(pk)", None);
    }
    let value = (":revision".to_owned(), AttributeValue::N(revision.to_string()));
    ("revision = :revision", Some([value].into()))
}

fn key_of(key: &Key) -> Attributes {
    let text = |text: &str| AttributeValue::S(text.to_owned());
    [("pk".to_owned(), text(&key.partition)), ("sk".to_owned(), text(&key.sort))].into()
}

fn encode(item: &Item) -> Result<Attributes, StoreError> {
    let Item { key: Key { partition: pk, sort: sk }, revision, format, body } = item.clone();
    serde_dynamo::to_item(Row { pk, sk, revision, format, body }).map_err(broken)
}

fn decode(attributes: Attributes) -> Result<Item, StoreError> {
    let Row { pk, sk, revision, format, body } =
        serde_dynamo::from_item(attributes).map_err(broken)?;
    Ok(Item { key: Key { partition: pk, sort: sk }, revision, format, body })
}

fn broken(error: impl StdError) -> StoreError {
    StoreError::Broken(error.to_string())
}

fn failure<E: ProvideErrorMetadata + StdError + 'static>(error: &SdkError<E>) -> StoreError {
    let Some(code) = error.code() else {
        return StoreError::Unavailable(DisplayErrorContext(error).to_string());
    };
    let detail = format!("{code}: {}", error.message().unwrap_or_default());
    match code {
        "InvalidSignatureException"
        | "RequestExpired"
        | "ExpiredTokenException"
        | "UnrecognizedClientException" => StoreError::Broken(format!(
            "{detail}\nAWS returns this when this machine's clock is wrong, or when the \
             credentials have expired. Set the clock or sign in again, and run again."
        )),
        "AccessDeniedException" => StoreError::Broken(format!(
            "{detail}\nSign in as a role that has the stack's ReadOnlyPolicyArn, and to change \
             anything its FullPolicyArn too. Then run again."
        )),
        "ResourceNotFoundException" => StoreError::Broken(format!(
            "{detail}\nThe DynamoDB table in the stack's output LedgerTable is missing. Restore it \
             from a backup under the same name."
        )),
        "ValidationException" => StoreError::Broken(detail),
        _ => StoreError::Unavailable(detail),
    }
}
