//! Tells a real denial from a resource that is too new, or gone.
//!
//! Under a policy with a tag condition, EC2 answers `UnauthorizedOperation` where it would otherwise
//! answer "not found", because it finds no tags to meet the condition with.

use vpcward_model::{Kind, ResourceId, resource::tags};

use crate::{Class, Cloud, CloudError, Result};

/// The resources of a call that was denied.
#[derive(Clone, Debug)]
pub(crate) struct Examined {
    /// The first one.
    pub(crate) subject: ResourceId,
    /// One that lacks the tag which the stack's roles require.
    pub(crate) untagged: Option<ResourceId>,
}

impl Cloud {
    /// Takes the result of an EC2 call that names resources. If it is denied and a read does not show them all, the
    /// error is [`Class::NotFound`]. The stack's roles require `vpcward:id` on `ours`, and not on `others`.
    pub(crate) async fn naming<T>(
        &self,
        ours: &[&ResourceId],
        others: &[&ResourceId],
        result: Result<T>,
    ) -> Result<T> {
        match result {
            Err(error) if error.is_unauthorized => {
                Err(Box::pin(self.examine(error, ours, others)).await)
            }
            other => other,
        }
    }

    async fn examine(
        &self,
        mut error: CloudError,
        ours: &[&ResourceId],
        others: &[&ResourceId],
    ) -> CloudError {
        let mut named = [ours, others].concat();
        named.retain(|id| id.is_a("eni") || Kind::tagged().any(|(_, prefix)| id.is_a(prefix)));
        let Some(subject) = named.first().copied().cloned() else { return error };
        let mut untagged = None;
        // If the read fails, nothing is known, and the denial stands.
        if let Ok((found, interfaces)) =
            futures::try_join!(self.find_tagged(&named), self.find_interfaces(&named))
        {
            let shown = |id: &ResourceId| found.iter().find(|resource| resource.id == *id);
            if named.iter().any(|id| shown(id).is_none() && !interfaces.contains(id)) {
                error.class = Class::NotFound;
            }
            let lacks_our_tag =
                |id: &&ResourceId| shown(id).is_some_and(|it| it.tag(tags::ID).is_none());
            untagged = ours.iter().copied().find(lacks_our_tag).cloned();
        }
        error.examined = Some(Box::new(Examined { subject, untagged }));
        error
    }
}
