//! Lambda functions.

use aws_sdk_lambda::types::{FunctionConfiguration, FunctionVersion};
use vpcward_model::{ResourceId, survey::Function};

use super::only_in;
use crate::{
    Cloud, Result,
    error::During,
    resource::{ids, read_all},
};

impl Cloud {
    /// The function versions connected to a VPC. Their interfaces look the same whether a function
    /// still uses them or not, so Lambda is asked.
    // The other SDKs open such a span themselves.
    #[tracing::instrument(name = "Lambda.ListFunctions", level = "debug", skip_all, fields(rpc.method = "ListFunctions"))]
    pub(super) async fn functions(&self, vpc: &ResourceId) -> Result<Vec<Function>> {
        const ACTION: &str = "lambda:ListFunctions";
        let call = aws_sdk_lambda::Client::new(&self.config).list_functions();
        let pages = call.function_version(FunctionVersion::All).into_paginator().items().send();
        let all = pages.try_collect().await.during(ACTION)?;
        read_all(ACTION, &only_in(vpc, all, |function| function.vpc_config()?.vpc_id()), read)
    }
}

fn read(function: &FunctionConfiguration) -> Option<Function> {
    Some(Function {
        name: function.function_name()?.to_owned(),
        version: function.version().filter(|version| *version != "$LATEST").map(str::to_owned),
        subnets: ids(function.vpc_config()?.subnet_ids()),
    })
}
