use std::process::ExitCode;

#[derive(clap::Args)]
pub struct Arguments {
    /// Serve on standard input and output, as without it. Some editors always pass it.
    #[arg(long)]
    stdio: bool,
}

pub fn run(_: Arguments) -> ExitCode {
    crate::lsp::serve()
}
