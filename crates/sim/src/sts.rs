//! STS, as far as a client needs it to learn its account.

use crate::service::Action;
use crate::wire::Xml;

pub(crate) const ACTIONS: &[Action] = &[("GetCallerIdentity", "", |cloud, _| {
    let arn = format!("arn:{}:iam::{}:user/simulated", cloud.partition(), cloud.account());
    Ok(Xml::new().text("Arn", arn).text("UserId", "AIDASIMULATED").text("Account", cloud.account()))
})];
