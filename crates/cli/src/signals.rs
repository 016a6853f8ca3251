//! The signals that ask the program to stop.

use std::io;

/// Calls `interrupt` on Ctrl-C, and on a scheduler's SIGTERM. A signal that the program was started
/// to ignore, as a shell's background job ignores Ctrl-C, stays ignored.
#[cfg(unix)]
pub fn on_interrupt(interrupt: impl Fn() + Send + 'static) -> io::Result<()> {
    let is_heeded = |&signal: &libc::c_int| {
        // SAFETY: zeros are a valid `sigaction`, and with no new action the call only fills it in.
        unsafe {
            let mut action: libc::sigaction = std::mem::zeroed();
            libc::sigaction(signal, std::ptr::null(), &mut action);
            action.sa_sigaction != libc::SIG_IGN
        }
    };
    let heeded = [libc::SIGINT, libc::SIGTERM].into_iter().filter(is_heeded);
    let mut signals = signal_hook::iterator::Signals::new(heeded)?;
    let watch = move || signals.forever().for_each(|_| interrupt());
    std::thread::Builder::new().spawn(watch).map(drop)
}

/// Calls `interrupt` on Ctrl-C.
#[cfg(not(unix))]
pub fn on_interrupt(interrupt: impl Fn() + Send + 'static) -> io::Result<()> {
    ctrlc::set_handler(interrupt).map_err(io::Error::other)
}
