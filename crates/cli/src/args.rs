//! The command line.

use std::path::PathBuf;

use clap::{Parser, Subcommand};
use vpcward_model::{Account, Name, NetworkId, Region, ResourceId};

pub(crate) const SANDBOX_PORT: u16 = 4599;

const AFTER_HELP: &str = "\
Examples:
  vpcward up -f network.yaml --sandbox    Try a spec on the simulator
  vpcward plan -f network.yaml            See what it would change and cost
  vpcward up -f network.yaml              Build it through the deployed stack
  vpcward down blue --dry-run             See what teardown would do
  vpcward explain vpc-0123456789abcdef0   See why any VPC cannot be deleted

Exit codes: 0 done, 1 failed, 2 bad input, 3 drift found, 4 blocked, 5 superseded or still running.";

/// Builds, repairs and tears down the AWS network under a Kubernetes cluster.
#[derive(Debug, Parser)]
#[command(name = "vpcward", version, after_help = AFTER_HELP)]
pub(crate) struct Args {
    #[command(subcommand)]
    pub(crate) command: Command,
    #[command(flatten)]
    pub(crate) options: Options,
}

#[derive(Debug, clap::Args)]
#[command(next_help_heading = "Options for every command")]
pub(crate) struct Options {
    /// Work through this deployed stack [default: vpcward]
    #[arg(long, global = true, value_name = "NAME")]
    pub(crate) stack: Option<String>,
    /// Work on AWS from this process, with a ledger in the state folder
    #[arg(long, global = true)]
    pub(crate) local: bool,
    /// Work on the simulator, kept in the state folder. Opens no connection
    #[arg(long, global = true)]
    pub(crate) sandbox: bool,
    /// The state folder of --local and --sandbox
    #[arg(long, global = true, value_name = "DIR", default_value = ".vpcward")]
    pub(crate) state: PathBuf,
    /// The stack's region, and that of any network that names none
    #[arg(long, global = true)]
    pub(crate) region: Option<Region>,
    /// The AWS profile to use
    #[arg(long, global = true, value_name = "NAME")]
    pub(crate) profile: Option<String>,
    /// Print one JSON document on standard output
    #[arg(long, global = true)]
    pub(crate) json: bool,
}

#[derive(Debug, Subcommand)]
pub(crate) enum Command {
    /// Show what `up` would add, change, remove and borrow, and the monthly cost. Only reads
    Plan {
        #[command(flatten)]
        file: File,
    },
    /// Create, update or repair a network
    Up {
        #[command(flatten)]
        file: File,
        /// Do not ask before removing anything
        #[arg(long, short)]
        yes: bool,
    },
    /// Tear a network down, with whatever its dead cluster left in it
    Down {
        /// The network's name
        name: Name,
        /// Do not ask
        #[arg(long, short)]
        yes: bool,
        /// Show what would go, and change nothing
        #[arg(long)]
        dry_run: bool,
        /// Act only if the name still belongs to this network
        #[arg(long, value_name = "ID")]
        network_id: Option<NetworkId>,
    },
    /// Report how a network differs from its spec, with exit code 3 if it does. Only reads
    Check {
        /// The network's name
        name: Name,
    },
    /// Show a network's state, its last run and its resources
    Status {
        /// The network's name
        name: Name,
    },
    /// List the networks in the ledger
    List {
        /// Include those that have been deleted or released
        #[arg(long)]
        all: bool,
    },
    /// Print the ids of a ready network
    Outputs {
        /// The network's name
        name: Name,
    },
    /// Say what keeps any VPC from being deleted. Only reads, and needs no stack
    Explain {
        /// The VPC's id
        #[arg(value_name = "VPC_ID", value_parser = vpc_id)]
        vpc: ResourceId,
        /// Print only the commands, as a shell script
        #[arg(long)]
        script: bool,
    },
    /// Print the spec that a file stands for. Needs no AWS
    Convert {
        #[command(flatten)]
        file: File,
    },
    /// Rebuild a network's lost ledger records from its tags
    Recover {
        /// The value of the vpcward:id tag
        network_id: NetworkId,
        /// The target account that the network is in
        #[arg(long)]
        account: Option<Account>,
    },
    /// Let go of a network without deleting it
    Release {
        /// The network's name
        name: Name,
        /// Leave the vpcward: tags on, so that another ledger can recover the network
        #[arg(long)]
        keep_tags: bool,
        /// Do not ask
        #[arg(long, short)]
        yes: bool,
    },
    /// Work with the simulator itself
    #[command(subcommand)]
    Sandbox(SandboxCommand),
}

#[derive(Debug, clap::Args)]
pub(crate) struct File {
    /// A spec, an eksctl config or CAPA manifests; - for standard input
    #[arg(short = 'f', long = "file", value_name = "FILE")]
    pub(crate) path: PathBuf,
}

#[derive(Debug, Subcommand)]
pub(crate) enum SandboxCommand {
    /// Serve the sandbox on 127.0.0.1, for the AWS CLI and other clients
    Serve {
        /// 0 picks a free one
        #[arg(long, default_value_t = SANDBOX_PORT)]
        port: u16,
        /// How many simulated seconds pass in a real one
        #[arg(long, default_value_t = 1, value_parser = clap::value_parser!(u32).range(1..=10_000))]
        speed: u32,
    },
    /// Add the things that the examples borrow: a VPC, subnets, addresses, a file system and more
    Furnish,
    /// Move a simulated Kubernetes cluster into a network: nodes, pods, load balancers and all
    StartCluster {
        /// The network's name
        name: Name,
        /// Add these too
        #[arg(long, value_delimiter = ',', value_name = "EXTRAS")]
        with: Vec<Extra>,
    },
    /// Delete that cluster carelessly, leaving behind what its controllers made
    KillCluster {
        /// The network's name
        name: Name,
    },
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, clap::ValueEnum)]
pub(crate) enum Extra {
    /// Cluster API's load balancer and security groups
    Capa,
    /// A node outside the Auto Scaling group, which outlives the cluster
    StrayInstance,
    /// A Lambda function
    Lambda,
    /// An RDS database's interface
    Database,
    /// An EFS mount target
    MountTarget,
}

impl Args {
    pub(crate) fn runs_on_virtual_time(&self) -> bool {
        match self.command {
            Command::Sandbox(SandboxCommand::Serve { .. }) => false,
            _ => self.options.sandbox,
        }
    }
}

fn vpc_id(text: &str) -> Result<ResourceId, &'static str> {
    let is_hex = |hex: &&str| {
        matches!(hex.len(), 8 | 17) && hex.bytes().all(|b| matches!(b, b'0'..=b'9' | b'a'..=b'f'))
    };
    text.strip_prefix("vpc-")
        .filter(is_hex)
        .map(|_| text.into())
        .ok_or("expected `vpc-` and 8 or 17 hexadecimal digits")
}
