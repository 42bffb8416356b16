//! Launches a client's entry as the client would, to check that it responds.

use super::entry::Entry;
use serde_json::{Value, json};
use std::io::{BufRead, BufReader, Write};
use std::process::{Command, Stdio};
use std::sync::mpsc;
use std::thread;
use std::time::{Duration, Instant};

const TIMEOUT: Duration = Duration::from_secs(30);
const STDERR_TIMEOUT: Duration = Duration::from_secs(1);

/// Returns the number of tools that `entry` lists. The error completes the clause "the command, which …".
pub fn count_tools(entry: &Entry) -> Result<usize, String> {
    // Unlike MCP clients, `Command` does not find the batch files through which npm installs commands on Windows.
    let spawn_program = |program: &str| {
        let mut command = Command::new(program);
        command.args(&entry.args).envs(&entry.env);
        command.stdin(Stdio::piped()).stdout(Stdio::piped()).stderr(Stdio::piped()).spawn()
    };
    let child =
        spawn_program(&entry.command).or_else(|error| spawn_program(&format!("{}.cmd", entry.command)).or(Err(error)));
    let mut child = child.map_err(|cause| format!("does not run ({cause})"))?;

    let client_info = json!({"name": "canvasd-doctor", "version": canvasd_config::version()});
    let params = json!({"protocolVersion": "2025-11-25", "capabilities": {}, "clientInfo": client_info});
    let mut stdin = child.stdin.take().expect("stdin is piped");
    for message in [
        json!({"jsonrpc": "2.0", "id": 1, "method": "initialize", "params": params}),
        json!({"jsonrpc": "2.0", "method": "notifications/initialized"}),
        json!({"jsonrpc": "2.0", "id": 2, "method": "tools/list"}),
    ] {
        let _ = writeln!(stdin, "{message}");
    }
    drop(stdin);

    let stdout = stream_lines(child.stdout.take().expect("stdout is piped"));
    let stderr = stream_lines(child.stderr.take().expect("stderr is piped"));
    let deadline = Instant::now() + TIMEOUT;
    let receive_line = || stdout.recv_timeout(deadline.saturating_duration_since(Instant::now())).ok();
    let responses: Vec<Value> =
        std::iter::from_fn(receive_line).filter_map(|line| serde_json::from_str(&line).ok()).collect();
    let _ = child.kill().and_then(|()| child.wait());

    let tool_count = responses.iter().find_map(|response| Some(response["result"]["tools"].as_array()?.len()));
    tool_count.ok_or_else(|| match stderr.recv_timeout(STDERR_TIMEOUT) {
        Ok(line) => format!("does not respond ({line:.300})"),
        Err(_) => "does not respond".to_owned(),
    })
}

/// Reads `pipe` on a thread, because a pipe has no read timeout.
fn stream_lines(pipe: impl std::io::Read + Send + 'static) -> mpsc::Receiver<String> {
    let (sender, receiver) = mpsc::sync_channel(64);
    thread::spawn(move || BufReader::new(pipe).lines().map_while(Result::ok).try_for_each(|line| sender.send(line)));
    receiver
}
