//! `tickproof explain`

use std::process::ExitCode;

use super::{fail, print};
use crate::diagnostic::Code;
use crate::text::closest;

#[derive(clap::Args)]
pub struct Arguments {
    /// Such as c2star-infinite. Without it, all codes are listed
    code: Option<String>,
    /// Print every page, as one Markdown document
    #[arg(long, conflicts_with = "code")]
    all: bool,
}

fn page(code: &Code) -> String {
    format!("## {}\n\n{} ({}).\n\n{}", code.name(), code.summary(), code.severity().name(), code.page())
}

pub fn run(arguments: Arguments) -> ExitCode {
    if arguments.all {
        let pages: Vec<_> = Code::ALL.iter().map(page).collect();
        return print(&format!(
            "# Diagnostics\n\nThe output of `tickproof explain --all`. `tickproof explain CODE` prints one page.\n\n{}",
            pages.join("\n")
        ));
    }
    let Some(name) = arguments.code else {
        return print(
            &Code::ALL.iter().map(|code| format!("{:24} {}\n", code.name(), code.summary())).collect::<String>(),
        );
    };
    match (Code::ALL.iter().find(|code| code.name() == name), closest(&name, Code::ALL.iter().map(|code| code.name())))
    {
        (Some(code), _) => print(&page(code)),
        (None, Some(meant)) => fail(&format!("unknown code `{name}`; did you mean `{meant}`?")),
        (None, None) => fail(&format!("unknown code `{name}`; `tickproof explain` lists them all")),
    }
}
