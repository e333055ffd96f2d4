//! Checks for a CloudTrail trail, without which EventBridge gets no events about API calls.

use aws_config::SdkConfig;
use aws_sdk_cloudtrail::{
    Client,
    operation::get_event_selectors::GetEventSelectorsOutput,
    types::{AdvancedEventSelector, ReadWriteType},
};
use vpcward_cloud::CloudError;

use super::{Check, Verdict};
use crate::Reply;

const NAME: &str = "trail";

pub(super) async fn examine(config: &SdkConfig) -> Check {
    match find(&Client::new(config)).await {
        Ok(Some(trail)) => Check::ok(NAME, format!("{trail} logs management events")),
        Ok(None) => Check::warning(
            NAME,
            "no CloudTrail trail logs this region's write management events",
            "Create one. Until then, only the sweep notices drift and deleted clusters, some minutes later.",
        ),
        Err(error) => Check::of_error(NAME, Verdict::Warning, error),
    }
}

/// The name of a trail that serves. The listing includes other regions' and the organization's.
async fn find(client: &Client) -> Result<Option<String>, CloudError> {
    let reply = client.describe_trails().include_shadow_trails(true).send().await;
    let mut outcome = Ok(None);
    for trail in reply.during("cloudtrail:DescribeTrails")?.trail_list.unwrap_or_default() {
        match serves(client, trail.trail_arn().unwrap_or_default()).await {
            Ok(true) => return Ok(trail.name),
            Ok(false) => {}
            Err(error) => outcome = Err(error),
        }
    }
    outcome
}

async fn serves(client: &Client, arn: &str) -> Result<bool, CloudError> {
    let status = client.get_trail_status().name(arn).send().await;
    if status.during("cloudtrail:GetTrailStatus")?.is_logging != Some(true) {
        return Ok(false);
    }
    let selectors = client.get_event_selectors().trail_name(arn).send().await;
    Ok(selects_writes(&selectors.during("cloudtrail:GetEventSelectors")?))
}

/// A trail has basic selectors or advanced ones. With neither, it logs all management events.
fn selects_writes(trail: &GetEventSelectorsOutput) -> bool {
    let (basic, advanced) = (trail.event_selectors(), trail.advanced_event_selectors());
    let requires = |selector: &AdvancedEventSelector, field: &str, value: &str| {
        selector.field_selectors().iter().any(|it| it.field() == field && it.equals() == [value])
    };
    (basic.is_empty() && advanced.is_empty())
        || basic.iter().any(|it| {
            it.include_management_events != Some(false)
                && it.read_write_type != Some(ReadWriteType::ReadOnly)
        })
        || advanced.iter().any(|it| {
            requires(it, "eventCategory", "Management") && !requires(it, "readOnly", "true")
        })
}

#[cfg(test)]
mod tests {
    use aws_sdk_cloudtrail::types::{AdvancedFieldSelector, EventSelector};

    use super::*;

    #[test]
    fn a_trail_of_reads_or_of_data_events_does_not_serve() {
        let basic = |kind| {
            let selector = EventSelector::builder().read_write_type(kind).build();
            selects_writes(&GetEventSelectorsOutput::builder().event_selectors(selector).build())
        };
        assert!(basic(ReadWriteType::WriteOnly) && !basic(ReadWriteType::ReadOnly));

        let advanced = |fields: &[(&str, &str)]| {
            let field = |(name, value): &(&str, &str)| {
                AdvancedFieldSelector::builder().field(*name).equals(*value).build().unwrap()
            };
            let selector = AdvancedEventSelector::builder()
                .set_field_selectors(Some(fields.iter().map(field).collect()));
            selects_writes(
                &GetEventSelectorsOutput::builder()
                    .advanced_event_selectors(selector.build().unwrap())
                    .build(),
            )
        };
        assert!(advanced(&[("eventCategory", "Management")]));
        assert!(!advanced(&[("eventCategory", "Management"), ("readOnly", "true")]));
        assert!(!advanced(&[("eventCategory", "Data")]));
    }
}
