//! The two templates, and the parameters that a deployment gives them.

use vpcward_model::{Error, listing};

use crate::Values;

/// What a stack could do before these parameters existed. An upgrade keeps that.
const ONCE_ALWAYS_ON: [&str; 3] = ["AllowTerminate", "AllowAdoption", "SavedQueries"];

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Template {
    Stack,
    Target,
}

impl Template {
    pub(crate) fn text(self) -> &'static str {
        match self {
            Self::Stack => vpcward_infra::STACK,
            Self::Target => vpcward_infra::TARGET,
        }
    }

    /// Whether a stack with these parameters was made from some release of this template.
    pub(crate) fn has_made(self, parameters: &Values) -> bool {
        let in_every_release = match self {
            Self::Stack => ["SweepMinutes", "TargetAccounts", "TargetRoleName"],
            Self::Target => ["StackAccount", "StackName", "StackRegion"],
        };
        in_every_release.iter().all(|name| parameters.contains_key(*name))
    }

    fn parameter_names(self) -> Vec<&'static str> {
        let section = self.text().lines().skip_while(|line| *line != "Parameters:").skip(1);
        let entries = section.map_while(|line| line.strip_prefix("  "));
        entries.filter_map(|line| line.strip_suffix(':')).filter(|it| !it.contains(' ')).collect()
    }

    /// Refuses a parameter that the template lacks, before anything is uploaded.
    pub(crate) fn check(self, given: &Values) -> Result<(), Error> {
        let names = self.parameter_names();
        let Some(unknown) = given.keys().find(|name| !names.contains(&name.as_str())) else {
            return Ok(());
        };
        let whose = if self == Self::Stack { "stack's" } else { "target's" };
        Err(Error::invalid(format!(
            "the {whose} template has no parameter {unknown:?}. It has {}",
            names.join(", ")
        )))
    }

    /// The `given` parameters, and for the others what is `deployed`. What is left has its default.
    pub(crate) fn parameters(self, deployed: Option<&Values>, given: &Values) -> Values {
        let value = |name: &str| match (given.get(name), deployed) {
            (Some(value), _) => Some(value.clone()),
            (None, Some(old)) if old.contains_key(name) => old.get(name).cloned(),
            (None, Some(_)) => self.kept(deployed).contains(&name).then(|| "true".to_owned()),
            // Only a stack that exists can have a log group for each step.
            (None, None) => (name == "KeepStepLogGroups").then(|| "false".to_owned()),
        };
        let names = self.parameter_names().into_iter();
        names.filter_map(|name| Some((name.to_owned(), value(name)?))).collect()
    }

    /// The opt-in parameters that an upgrade turns on, because the stack predates them.
    fn kept(self, deployed: Option<&Values>) -> Vec<&'static str> {
        let has_roles = |old: &&Values| {
            self == Self::Stack || old.get("ExternalId").is_some_and(|id| !id.is_empty())
        };
        let mut names = self.parameter_names();
        names.retain(|name| {
            ONCE_ALWAYS_ON.contains(name)
                && deployed.filter(has_roles).is_some_and(|old| !old.contains_key(*name))
        });
        names
    }

    /// Says which wide permissions an upgrade keeps without having been asked to.
    pub(crate) fn kept_note(self, deployed: Option<&Values>, given: &Values) -> Option<String> {
        let mut kept = self.kept(deployed);
        kept.retain(|name| name.starts_with("Allow") && !given.contains_key(*name));
        let example = kept.first()?;
        Some(format!(
            "This stack has always had what {} now control, and keeps it. To take it away, add \
             --set {example}=false, for example.",
            listing(&kept)
        ))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn values<const N: usize>(pairs: [(&str, &str); N]) -> Values {
        pairs.map(|(key, value)| (key.to_owned(), value.to_owned())).into()
    }

    #[test]
    fn a_new_stack_opts_in_to_nothing() {
        let parameters = Template::Stack.parameters(None, &Values::new());
        assert_eq!(parameters, values([("KeepStepLogGroups", "false")]));
    }

    #[test]
    fn an_upgrade_keeps_what_is_deployed_and_what_the_stack_could_do() {
        let old = values([("SweepMinutes", "5"), ("LogRetentionDays", "7"), ("Dropped", "x")]);
        let given = values([("LogRetentionDays", "90"), ("AllowAdoption", "false")]);
        let expected = values([
            ("SweepMinutes", "5"),
            ("LogRetentionDays", "90"),
            ("AllowAdoption", "false"),
            ("AllowTerminate", "true"),
            ("SavedQueries", "true"),
        ]);
        assert_eq!(Template::Stack.parameters(Some(&old), &given), expected);
        assert_eq!(Template::Stack.parameters(Some(&expected), &Values::new()), expected);
    }

    #[test]
    fn a_target_stack_that_had_no_role_has_nothing_to_keep() {
        let kept = |id| Template::Target.kept(Some(&values([("ExternalId", id)])));
        assert_eq!(kept("secret"), ["AllowTerminate", "AllowAdoption"]);
        assert!(kept("").is_empty());
    }

    #[test]
    fn every_parameter_is_known_and_a_misspelt_one_is_refused() {
        for template in [Template::Stack, Template::Target] {
            let declared = template.text().split("\nConditions:").next().unwrap();
            assert_eq!(template.parameter_names().len(), declared.matches("    Type: ").count());
            let all =
                template.parameter_names().into_iter().map(|it| (it.to_owned(), String::new()));
            assert!(template.has_made(&all.collect()));
        }
        let refusal = Template::Stack.check(&values([("SweepMinute", "5")])).unwrap_err();
        assert!(refusal.message.contains("SweepMinutes"), "{refusal}");
    }
}
