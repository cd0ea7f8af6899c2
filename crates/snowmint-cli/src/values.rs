//! Option values as people type them.

use std::time::Duration;

pub fn duration(text: &str) -> Result<Duration, &'static str> {
    if text.trim() == "0" {
        return Ok(Duration::ZERO);
    }
    let signed: jiff::SignedDuration =
        text.trim().parse().map_err(|_| "give a number and a unit, such as 20ms, 30s or 5m")?;
    signed.try_into().map_err(|_| "a duration cannot be negative")
}

pub fn count(text: &str) -> Result<u64, String> {
    text.trim().replace('_', "").parse().map_err(|_| format!("give a whole number from 0 to {}", u64::MAX))
}

pub fn delimiter(text: &str) -> Result<u8, &'static str> {
    match text.as_bytes() {
        b"tab" | b"\\t" => Ok(b'\t'),
        [byte] if !matches!(byte, b'"' | b'\n' | b'\r') => Ok(*byte),
        _ => Err("give one ASCII character other than a quote, or the word tab"),
    }
}
