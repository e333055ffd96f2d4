//! Other accounts, reached through a role. A spec names an account; only the operator names the role.

use std::{
    collections::{BTreeSet, HashMap},
    time::{Duration, SystemTime},
};

use aws_credential_types::Credentials;
use tokio::sync::Mutex;
use vpcward_model::{Account, Error};

use crate::{Class, Cloud, Reply, Result};

/// Longer than any invocation of a step, so that no session expires during one.
const MARGIN: Duration = Duration::from_mins(10);

/// The other accounts that networks may be in, and the role that gives access to them.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Targets {
    accounts: BTreeSet<Account>,
    role: String,
    external_id: String,
    accepts_read_only: bool,
}

impl Targets {
    /// `accounts` are separated by commas. With none, there are no targets.
    pub fn new(accounts: &str, role: &str, external_id: &str) -> Result<Option<Self>, Error> {
        let account = |text: &str| {
            text.parse().map_err(|why| {
                Error::invalid(format!(
                    "a target account is {text:?}: {why}. Correct VPCWARD_TARGET_ACCOUNTS, or with \
                     a stack its parameter TargetAccounts"
                ))
            })
        };
        let texts = accounts.split(',').map(str::trim).filter(|text| !text.is_empty());
        let accounts: BTreeSet<Account> = texts.map(account).collect::<Result<_, _>>()?;
        if accounts.is_empty() {
            return Ok(None);
        }
        if role.is_empty() || external_id.is_empty() {
            return Err(Error::invalid(
                "target accounts need a role's name and an external id. Set VPCWARD_TARGET_ROLE \
                 and VPCWARD_EXTERNAL_ID, or with a stack its parameters TargetRoleName and \
                 ExternalId",
            ));
        }
        Ok(Some(Self {
            accounts,
            role: role.to_owned(),
            external_id: external_id.to_owned(),
            accepts_read_only: false,
        }))
    }

    /// Uses the role `NAME-read-only` in an account where the caller may not assume the role `NAME`.
    #[must_use]
    pub fn accepting_read_only(self) -> Self {
        Self { accepts_read_only: true, ..self }
    }

    /// The accounts.
    pub fn accounts(&self) -> impl Iterator<Item = &Account> {
        self.accounts.iter()
    }

    /// From `VPCWARD_TARGET_ACCOUNTS`, `VPCWARD_TARGET_ROLE` and `VPCWARD_EXTERNAL_ID`.
    pub fn from_env() -> Result<Option<Self>, Error> {
        let names = ["VPCWARD_TARGET_ACCOUNTS", "VPCWARD_TARGET_ROLE", "VPCWARD_EXTERNAL_ID"];
        let [accounts, role, external_id] =
            names.map(|name| std::env::var(name).unwrap_or_default());
        Self::new(&accounts, &role, &external_id)
    }
}

/// The role's session in each target account that this process has worked in.
#[derive(Debug)]
pub(crate) struct Sessions {
    targets: Targets,
    /// A lock for each account, so that a slow answer for one holds up no other.
    open: HashMap<Account, Mutex<Option<Credentials>>>,
}

impl Sessions {
    pub(crate) fn new(targets: Targets) -> Self {
        let open = targets.accounts.iter().map(|account| (account.clone(), Mutex::default()));
        Self { open: open.collect(), targets }
    }

    /// `None` if `account` is not a target, or is the one that the credentials of `own` belong to.
    pub(crate) async fn credentials(
        &self,
        own: &Cloud,
        account: &Account,
    ) -> Result<Option<Credentials>> {
        let Some(open) = self.open.get(account) else { return Ok(None) };
        if own.account().await? == *account {
            return Ok(None);
        }
        let mut open = open.lock().await;
        let lasts = |session: &&Credentials| session.expiry() > Some(SystemTime::now() + MARGIN);
        if let Some(session) = open.as_ref().filter(lasts) {
            return Ok(Some(session.clone()));
        }
        let partition = partition(own.region().as_str());
        let assume = |suffix: &str| {
            let role = format!("arn:{partition}:iam::{account}:role/{}{suffix}", self.targets.role);
            let call = own.sts().assume_role().role_arn(role).role_session_name("vpcward");
            let reply = call.external_id(&self.targets.external_id).send();
            Box::pin(async { reply.await.one("sts:AssumeRole", |reply| reply.credentials) })
        };
        let given = match assume("").await {
            Err(denial) if denial.class == Class::Denied && self.targets.accepts_read_only => {
                assume("-read-only").await.map_err(|_| denial)?
            }
            other => other?,
        };
        let session = Credentials::new(
            given.access_key_id,
            given.secret_access_key,
            Some(given.session_token),
            given.expiration.try_into().ok(),
            "vpcward",
        );
        *open = Some(session.clone());
        Ok(Some(session))
    }
}

fn partition(region: &str) -> &'static str {
    let others = [("cn-", "aws-cn"), ("us-gov-", "aws-us-gov"), ("eusc-", "aws-eusc")];
    others.iter().find(|(prefix, _)| region.starts_with(prefix)).map_or("aws", |(_, name)| name)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn no_account_is_reached_without_an_external_id() {
        assert_eq!(Targets::new(" ", "", ""), Ok(None));
        assert!(Targets::new("111111111111, 222222222222", "role", "secret").unwrap().is_some());
        assert!(
            Targets::new("111111111111", "role", "").unwrap_err().message.contains("external id")
        );
        assert!(Targets::new("1111", "role", "id").unwrap_err().message.contains("12 digits"));
    }
}
