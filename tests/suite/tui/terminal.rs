//! What the TUI does to the terminal, and how it leaves it.

use std::process::Command;
use std::time::Duration;

use super::*;

fn is_restored(terminal: &Terminal) -> bool {
    let screen = terminal.screen();
    let echoes = format!("{:?}", terminal.pty.get_termios().unwrap().local_flags).contains("ICANON");
    echoes
        && !screen.alternate_screen()
        && !screen.hide_cursor()
        && !screen.bracketed_paste()
        && screen.mouse_protocol_mode() == vt100::MouseProtocolMode::None
}

#[test]
fn the_terminal_is_restored_after_quitting_and_after_each_signal() {
    let repo = simple_repo();
    for signal in [None, Some("-TERM"), Some("-INT"), Some("-HUP")] {
        let mut terminal = open(&repo);
        assert!(!is_restored(&terminal));
        match signal {
            None => _ = terminal.press("q"),
            Some(signal) => {
                let process = terminal.child.process_id().unwrap().to_string();
                assert!(Command::new("sh").args(["-c", "kill $0 $1", signal, &process]).status().unwrap().success());
            }
        }
        assert_eq!(terminal.finish().signal().is_some(), signal.is_some());
        assert!(is_restored(&terminal), "{signal:?}");
    }
}

#[test]
fn a_suspended_tui_gives_the_shell_its_terminal_and_comes_back_whole() {
    let repo = simple_repo();
    let mut shell = command("bash", repo.path());
    shell.args(["--norc", "-i"]);
    shell.env("CLICKSHIFT", BINARY);
    shell.env("HISTFILE", "/dev/null");
    let mut terminal = Terminal::start(shell, SMALL);
    let before = terminal.press("\"$CLICKSHIFT\"\r").see("steps done").press("G").see("Step 12:").text();
    terminal.press("\x1a").see("Stopped");
    assert!(!terminal.screen().alternate_screen());
    assert_eq!(terminal.press("fg\r").see("Step 12:").text(), before);
    terminal.press("k").see("Step 11:").press("q");
    terminal.wait_until("the shell", |it| !it.screen().alternate_screen());
    assert!(terminal.press("exit\r").finish().success());
}

#[test]
fn with_no_color_nothing_is_coloured_and_the_selection_still_shows() {
    let repo = simple_repo();
    let mut command = clickshift(&repo);
    command.env("NO_COLOR", "1");
    let mut terminal = start(command, SMALL);
    terminal.press("/daily\r").see("hook_params=");
    let cells = (0..SMALL.1).flat_map(|row| (0..SMALL.0).map(move |column| (row, column)));
    let cells: Vec<_> = cells.map(|(row, column)| terminal.screen().cell(row, column).unwrap()).collect();
    assert!(cells.iter().all(|cell| [cell.fgcolor(), cell.bgcolor()] == [vt100::Color::Default; 2]));
    assert!(cells.iter().any(|cell| cell.contents() == "›" && cell.inverse()));
}

#[test]
fn escape_sequences_in_a_file_and_in_its_name_are_shown_as_text() {
    let dag = operator_dag("daily").replace("Итоги", "\x1b]0;title\x07");
    let repo = Repo::with(&[("dags/\x1b[5m.py", &dag)]);
    let mut terminal = start(clickshift(&repo), LARGE);
    terminal.press("2").see("# ^[]0;title^G за день").see("dags/^[[5m.py");
    let transcript = String::from_utf8_lossy(&terminal.transcript);
    assert!(!transcript.contains("\x1b]0;") && !transcript.contains("\x1b[5m"));
}

#[test]
fn every_screen_survives_any_size_and_lays_itself_out_again() {
    let repo = simple_repo();
    let mut terminal = open(&repo);
    terminal.press("a").see("Accepted").resize((45, 3)).see("needs a window of 50x14");
    terminal.press("1?j?2jzvl3\r\t\x01x");
    while terminal.read(Duration::from_millis(500)).is_some() {}
    terminal.resize((50, 14)).see("HTTP port").press(ESCAPE).see("test with…");
    terminal.press("456\t2").see("[2 Review]").resize(LARGE).see("1 Checklist [2 Review]");
    terminal
        .wait_until("a box as wide as the window", |it| it.screen().cell(2, LARGE.0 - 1).unwrap().contents() == "╮");
}

#[test]
fn a_missing_folder_is_an_error_and_a_bad_configuration_can_be_put_right() {
    let repo = simple_repo();
    let mut command = clickshift(&repo);
    command.arg("absent");
    let mut terminal = Terminal::start(command, SMALL);
    assert_eq!(terminal.finish().exit_code(), 2);
    assert!(terminal.text().contains("cannot open absent"));

    repo.write("clickshift.toml", "version = [");
    let mut terminal = Terminal::start(clickshift(&repo), SMALL);
    terminal.see("The scan failed").see("clickshift.toml");
    std::fs::remove_file(repo.path().join("clickshift.toml")).unwrap();
    terminal.press("\x1b[15~").see("steps done");
}
