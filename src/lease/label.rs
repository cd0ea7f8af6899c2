//! The text by which people tell holders apart.

/// Makes any text safe in a record: one short line of printable ASCII.
pub(crate) fn clean_label(label: &str) -> String {
    label.chars().take(100).map(|c| if matches!(c, ' '..='~') { c } else { '?' }).collect()
}

pub(super) fn default_label() -> String {
    let from_kernel = std::fs::read_to_string("/proc/sys/kernel/hostname").ok();
    let host =
        from_kernel.or_else(|| ["HOSTNAME", "COMPUTERNAME"].iter().find_map(|name| std::env::var(name).ok()));
    format!("{} pid {}", host.as_deref().unwrap_or("unknown host").trim(), std::process::id())
}
