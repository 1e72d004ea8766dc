//! Confines a process and all that it starts: no network but a loopback of its own, and no writes but to memory.

use std::ffi::{CStr, CString};
use std::io;
use std::os::fd::AsRawFd;
use std::os::unix::ffi::OsStrExt;
use std::os::unix::process::CommandExt;
use std::path::{Path, PathBuf};
use std::process::Command;

use landlock::{ABI, AccessFs, PathBeneath, Ruleset, RulesetAttr, RulesetCreatedAttr, RulesetStatus};
use rustix::fs::{Mode, OFlags};
use rustix::mount::{MountFlags, MountPropagationFlags, mount, mount_change};
use rustix::process::{Signal, getgid, getuid, set_parent_process_death_signal};
use rustix::thread::{UnshareFlags, unshare_unsafe};

/// Each writable folder is a file system of its own, so that one that fills up takes nothing else with it.
const SPACE: &CStr = c"size=2g";

/// `command` then fails to start where the system cannot confine it.
pub fn confine(command: &mut Command, writable: &[PathBuf]) -> io::Result<()> {
    let text = |path: &Path| CString::new(path.as_os_str().as_bytes());
    let shared_memory = Some(Path::new("/dev/shm")).filter(|path| path.is_dir());
    let folders =
        writable.iter().map(PathBuf::as_path).chain(shared_memory).map(text).collect::<Result<Vec<_>, _>>()?;
    let [user, group] = [getuid().as_raw(), getgid().as_raw()].map(|id| format!("{id} {id} 1"));
    let enter = move || {
        let spaces = UnshareFlags::NEWUSER | UnshareFlags::NEWNET | UnshareFlags::NEWNS | UnshareFlags::NEWPID;
        // SAFETY: the table of file descriptors is not among what is unshared.
        unsafe { unshare_unsafe(spaces | UnshareFlags::NEWIPC) }?;
        write(c"/proc/self/setgroups", "deny")?;
        write(c"/proc/self/uid_map", &user)?;
        write(c"/proc/self/gid_map", &group)?;
        become_first_process()?;
        raise_loopback()?;
        mount_folders(&folders)?;
        restrict_writes(&folders)
    };
    // SAFETY: `enter` makes only system calls, on values that were prepared before the fork.
    unsafe { command.pre_exec(enter) };
    Ok(())
}

fn write(path: &CStr, text: &str) -> io::Result<()> {
    rustix::io::write(rustix::fs::open(path, OFlags::WRONLY | OFlags::CLOEXEC, Mode::empty())?, text.as_bytes())?;
    Ok(())
}

fn checked(result: impl Into<i64>) -> io::Result<()> {
    if result.into() < 0 { Err(io::Error::last_os_error()) } else { Ok(()) }
}

/// When the first process of a namespace ends, the kernel ends all others. It ends when its parent or we do.
fn become_first_process() -> io::Result<()> {
    set_parent_process_death_signal(Some(Signal::KILL))?;
    // SAFETY: this process has one thread, and the parent's half only waits and exits.
    unsafe {
        let child = libc::fork();
        checked(child)?;
        if child > 0 {
            // `spawn` waits until the pipe on which it hears of errors is closed.
            libc::syscall(libc::SYS_close_range, 3, u32::MAX, 0);
            let mut status = 1;
            while libc::waitpid(child, &mut status, 0) < 0 && *libc::__errno_location() == libc::EINTR {}
            libc::_exit(i32::from(status != 0));
        }
    }
    Ok(set_parent_process_death_signal(Some(Signal::KILL))?)
}

fn raise_loopback() -> io::Result<()> {
    let socket = std::os::unix::net::UnixDatagram::unbound()?;
    // SAFETY: zeros are a valid `ifreq`, and it outlives the call.
    unsafe {
        let mut request: libc::ifreq = std::mem::zeroed();
        request.ifr_name[..2].copy_from_slice(&[b'l' as _, b'o' as _]);
        request.ifr_ifru.ifru_flags = libc::IFF_UP as _;
        checked(libc::ioctl(socket.as_raw_fd(), libc::SIOCSIFFLAGS as _, &request))
    }
}

/// Landlock leaves a file's mode and times open to change. A read-only mount does not.
fn mount_folders(folders: &[CString]) -> io::Result<()> {
    mount_change(c"/", MountPropagationFlags::PRIVATE | MountPropagationFlags::REC)?;
    // Some containers forbid this, and then the host's processes can be seen, but not signalled.
    mount(c"proc", c"/proc", c"proc", MountFlags::NOSUID | MountFlags::NODEV | MountFlags::NOEXEC, None).ok();
    let read_only = libc::mount_attr { attr_set: libc::MOUNT_ATTR_RDONLY, attr_clr: 0, propagation: 0, userns_fd: 0 };
    let (root, size) = (c"/".as_ptr(), size_of_val(&read_only));
    // SAFETY: both pointers outlive the call.
    checked(unsafe {
        libc::syscall(libc::SYS_mount_setattr, libc::AT_FDCWD, root, libc::AT_RECURSIVE, &read_only, size)
    })?;
    Ok(folders.iter().try_for_each(|folder| mount(c"tmpfs", &**folder, c"tmpfs", MountFlags::NOSUID, SPACE))?)
}

/// It also forbids new mounts, writes to devices and, on kernels that can, Unix sockets such as Docker's.
fn restrict_writes(folders: &[CString]) -> io::Result<()> {
    let (writes, refused) = (AccessFs::from_write(ABI::V9), |_| io::Error::from(io::ErrorKind::Unsupported));
    let mut rules = Ruleset::default().handle_access(writes).and_then(Ruleset::create).map_err(refused)?;
    for path in folders.iter().map(CString::as_c_str).chain([c"/dev/null"]) {
        let place = rustix::fs::open(path, OFlags::PATH | OFlags::CLOEXEC, Mode::empty())?;
        rules = rules.add_rule(PathBeneath::new(place, writes)).map_err(refused)?;
    }
    match rules.restrict_self().map_err(refused)?.ruleset {
        RulesetStatus::NotEnforced => Err(io::ErrorKind::Unsupported.into()),
        _ => Ok(()),
    }
}
