use super::*;

fn load_settings(file: &str, environment: &[(&str, &str)], command_line: &str) -> Result<Settings> {
    let directory = tempfile::tempdir().unwrap();
    std::fs::write(directory.path().join("config.toml"), file).unwrap();
    let arguments =
        ["--config-dir", directory.path().to_str().unwrap()].into_iter().chain(command_line.split_whitespace());
    let get_variable = |name: &str| environment.iter().find(|pair| pair.0 == name).map(|pair| pair.1.to_owned());
    Settings::merge_sources(flags::parse_arguments(arguments.map(String::from))?, &get_variable)
}

#[test]
fn a_flag_overrides_the_environment_which_overrides_the_file() {
    let load_port = |file, environment, flags| load_settings(file, environment, flags).unwrap().daemon.port;
    assert_eq!(load_port("", &[], ""), 8765);
    assert_eq!(load_port("\u{feff}port = 1\r\n", &[("MCP_PORT", "")], ""), 1);
    assert_eq!(load_port("port = 1", &[("MCP_PORT", "2")], ""), 2);
    assert_eq!(load_port("port = 1", &[("MCP_PORT", "nonsense")], "--port=3"), 3);
}

#[test]
fn http_clients_get_a_root_only_from_the_file_or_from_transport_all() {
    let resolve_path = |name| std::env::current_dir().unwrap().join(name);
    let plain = load_settings("", &[], "--root mine --share-files").unwrap();
    assert_eq!((plain.client.root, plain.daemon), (resolve_path("mine"), DaemonSettings::default()));

    let from_file = load_settings("root = 'vault'\ntransport = 'all'", &[], "--root mine").unwrap();
    assert_eq!(from_file.daemon.http_root, Some(from_file.paths.config_directory.join("vault")));

    let all = load_settings("root = 'vault'", &[("OUTPUT_PATH", "./mine/")], "--transport all --read-only").unwrap();
    assert_eq!((all.daemon.http_root, all.daemon.http_read_only), (Some(resolve_path("mine")), true));
}

#[test]
fn values_are_normalized() {
    let settings = load_settings(
        "allowed_origin = ['HTTPS://Example.com:443/']\ntools = ['map']\nrequest_timeout = 0.5\nhistory_days = 7",
        &[("MCP_CORS_ORIGINS", "*, http://localhost:3000"), ("RUST_LOG", "hyper=trace,warn,canvasd=debug")],
        "--root ~/notes --allowed-origin app://obsidian.md --host localhost --transport sse",
    )
    .unwrap();
    assert_eq!(settings.client.root, crate::home_dir().unwrap().join("notes"));
    assert_eq!(settings.client.tools, ToolSets { canvas: false, map: true, notes: false });
    assert_eq!(settings.daemon.allowed_origins, ["https://example.com", "app://obsidian.md"]);
    assert_eq!(settings.daemon.cors_origins.unwrap(), ["*", "http://localhost:3000"]);
    assert_eq!(settings.daemon.endpoints, Endpoints { streamable_http: false, sse: true });
    assert_eq!(settings.daemon.request_timeout, Duration::from_millis(500));
    assert_eq!((settings.daemon.history_days, settings.daemon.history_megabytes), (7, 512));
    assert_eq!(settings.daemon.log_level, LogLevel::Debug);
    assert_eq!(load_settings("", &[("RUST_LOG", "other=loud")], "").unwrap().daemon.log_level, LogLevel::Info);
    assert_eq!(load_settings("", &[], "--log-level WARNING").unwrap().daemon.log_level, LogLevel::Warn);
    assert_eq!(load_settings("", &[], "--log-level off").unwrap().daemon.log_level, LogLevel::Off);
}

#[test]
fn an_invalid_value_reports_its_source_and_the_expected_value() {
    for (file, flags, expected) in [
        ("", "--port 70000", "--port is '70000', but must be a port"),
        ("", "--request-timeout 0", "above 0"),
        ("", "--request-timeout NaN", "above 0"),
        ("", "--request-timeout 301", "at most 300"),
        ("", "--allowed-origin http://a/path", "no path"),
        ("history_megabytes = 0", "", "above 0"),
        ("", "--tools maps", "canvas, map"),
        ("", "--root --read-only", "--root needs a value"),
        ("", "--root=", "must be a directory"),
        ("", "--readonly", "unexpected argument '--readonly'"),
        ("readonly = true", "", "is not a setting"),
        ("read_only = 'yes'", "", "config.toml is 'yes', but must be true or false"),
        ("port = ", "", "line 1"),
    ] {
        let message = load_settings(file, &[], flags).unwrap_err().0;
        assert!(message.contains(expected), "{message}");
    }
}

#[test]
fn the_example_file_has_every_setting_at_its_default() {
    let settings = include_str!("../../config.toml").lines().filter(|line| line.contains(" = "));
    let example = load_settings(&settings.map(|line| &line[2..]).collect::<Vec<_>>().join("\n"), &[], "").unwrap();
    assert!(flags::FLAGS.iter().all(|flag| example.is_set(flag.name)));
    assert_eq!(DaemonSettings { http_root: None, cors_origins: None, ..example.daemon }, DaemonSettings::default());
}
