//! Makes the fixtures with the candle-graph crate.
//!
//!     producer record CASE OUT.jsonl           records one update of a small network
//!     producer view TRACE OUT.json [NSIGHT]    extracts the payload from the crate's viewer page
//!     producer packet TRACE OUT.json [NSIGHT]  writes the crate's evidence packet

mod train;

use std::{env, fs, path::Path};

use anyhow::{bail, Context, Result};
use candle_graph::{build_evidence, cli::trace_cli::run_view};

fn main() -> Result<()> {
    let args: Vec<String> = env::args().skip(1).collect();
    let [command, input, out, rest @ ..] = args.as_slice() else {
        bail!("usage: producer record|view|packet INPUT OUT [NSIGHT]");
    };
    let (out, nsight) = (Path::new(out), rest.first().map(Path::new));
    match command.as_str() {
        "record" => train::record(input, out),
        "view" => {
            run_view(Path::new(input), out, nsight)?;
            let page = fs::read_to_string(out)?;
            let (payload, _) = page
                .split_once(r#"<script id="cg-payload" type="application/json">"#)
                .and_then(|(_, rest)| rest.split_once("</script>"))
                .context("the page has no payload")?;
            Ok(fs::write(out, format!("{payload}\n"))?)
        }
        "packet" => {
            let packet = build_evidence(Path::new(input), nsight)?;
            Ok(fs::write(out, serde_json::to_string_pretty(&packet)? + "\n")?)
        }
        _ => bail!("unknown command {command}"),
    }
}
