// Usage: node evaluate-policies.cjs FILE
//
// Answers IAM questions with iam-simulate. That is under the AGPL, so it runs as a tool of its own, and
// is in nothing that vpcward ships. FILE holds {policies: {ROLE: [DOCUMENT]}, questions: [...]}.
const { readFileSync } = require("node:fs");
const { runSimulation } = require("@cloud-copilot/iam-simulate");
// The last edition of AWS's Service Authorization Reference that lists EC2's dependent actions.
const reference = require("iam-reference");

async function answer(policies, { role, principal, action, resource, context, resourcePolicy }) {
  const account = resource.split(":")[4] || "123456789012";
  const outcome = await runSimulation(
    {
      identityPolicies: policies[role].map((policy, index) => ({ name: `${index}`, policy })),
      serviceControlPolicies: [],
      resourceControlPolicies: [],
      resourcePolicy: resourcePolicy ?? undefined,
      request: {
        principal: principal ?? `arn:aws:iam::${account}:role/${role}`,
        action,
        resource: { resource, accountId: account },
        contextVariables: context,
      },
    },
    {},
  );
  if (outcome.resultType === "error") {
    throw new Error(`${role} ${action} ${resource}: ${JSON.stringify(outcome.errors)}`);
  }
  const details = await reference.iamActionDetails(...action.split(":"));
  const lists = [details, ...details.resourceTypes].map((entry) => entry.dependentActions);
  return { isAllowed: outcome.overallResult === "Allowed", dependents: lists.flat() };
}

async function main() {
  const { policies, questions } = JSON.parse(readFileSync(process.argv[2], "utf8"));
  const answers = [];
  for (const question of questions) {
    answers.push(await answer(policies, question));
  }
  console.log(JSON.stringify(answers));
}

main();
