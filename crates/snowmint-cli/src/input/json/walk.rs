//! Streams one JSON value through `serde_json`, and shows a visitor what lies at the paths that it enters.

use std::{cell::RefCell, fmt, io::Read};

use serde_core::de::{self, DeserializeSeed, Deserializer, IgnoredAny, MapAccess, SeqAccess};

use super::meter::{Meter, Shared};

/// A path is the keys that lead to a value, each with a dot before it. Arrays add nothing to it.
pub trait Visit {
    type Error;

    /// What is not entered is skipped without being kept in memory.
    fn enters(&self, path: &str) -> bool;
    /// `end` is the line and column that reading has reached.
    fn leaf(&mut self, path: &str, leaf: Leaf<'_>, end: (u64, u64)) -> Result<(), Self::Error>;
}

#[derive(Debug)]
pub enum Leaf<'a> {
    /// A string's content, or a number, `true` or `false` as it is written.
    Text(&'a str),
    Null,
    /// Shown before its keys are.
    Object,
}

pub enum Stop<E> {
    /// The text is not JSON, or is past a limit.
    Broken(String),
    Visitor(E),
}

pub fn walk<V: Visit>(meter: &RefCell<Meter<impl Read>>, visitor: &mut V) -> Result<(), Stop<V::Error>> {
    let mut walk = Walk { meter, visitor, path: String::new(), stopped: None };
    let walked = (&mut walk).deserialize(&mut serde_json::Deserializer::from_reader(Shared(meter)));
    match (walk.stopped, walked) {
        (Some(error), _) => Err(Stop::Visitor(error)),
        (None, Ok(())) => Ok(()),
        (None, Err(error)) => {
            // The parser counts lines from this value's start, so its position is left out.
            let message = error.to_string();
            let cause = message.rsplit_once(" at line ").map_or(&*message, |(cause, _)| cause);
            Err(Stop::Broken(if error.is_io() {
                cause.into()
            } else {
                format!("the JSON is broken: {cause}")
            }))
        }
    }
}

struct Walk<'a, R, V: Visit> {
    meter: &'a RefCell<Meter<R>>,
    visitor: &'a mut V,
    path: String,
    /// The visitor's error, which cannot pass through the parser.
    stopped: Option<V::Error>,
}

impl<R: Read, V: Visit> Walk<'_, R, V> {
    fn show<E: de::Error>(&mut self, leaf: Leaf<'_>) -> Result<(), E> {
        let meter = self.meter.borrow();
        self.stopped = self.visitor.leaf(&self.path, leaf, (meter.line, meter.column)).err();
        if self.stopped.is_some() { Err(E::custom("stopped")) } else { Ok(()) }
    }

    /// The parser rounds a number that is not a 64-bit integer, so its text is taken from the input.
    fn show_as_written<E: de::Error>(&mut self) -> Result<(), E> {
        let meter = self.meter.borrow();
        if meter.is_cut_off { Ok(()) } else { self.show(Leaf::Text(&meter.last_word)) }
    }
}

impl<'de, R: Read, V: Visit> DeserializeSeed<'de> for &mut Walk<'_, R, V> {
    type Value = ();

    fn deserialize<D: Deserializer<'de>>(self, deserializer: D) -> Result<(), D::Error> {
        deserializer.deserialize_any(self)
    }
}

impl<'de, R: Read, V: Visit> de::Visitor<'de> for &mut Walk<'_, R, V> {
    type Value = ();

    fn expecting(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("any JSON value")
    }

    fn visit_map<M: MapAccess<'de>>(self, mut map: M) -> Result<(), M::Error> {
        self.show(Leaf::Object)?;
        let len = self.path.len();
        while let Some(key) = map.next_key::<String>()? {
            self.path.extend([".", &key]);
            if self.visitor.enters(&self.path) {
                map.next_value_seed(&mut *self)?;
            } else {
                map.next_value::<IgnoredAny>()?;
            }
            self.path.truncate(len);
        }
        Ok(())
    }

    fn visit_seq<S: SeqAccess<'de>>(self, mut items: S) -> Result<(), S::Error> {
        while items.next_element_seed(&mut *self)?.is_some() {}
        Ok(())
    }

    fn visit_str<E: de::Error>(self, text: &str) -> Result<(), E> {
        self.show(Leaf::Text(text))
    }

    fn visit_unit<E: de::Error>(self) -> Result<(), E> {
        self.show(Leaf::Null)
    }

    fn visit_u64<E: de::Error>(self, _: u64) -> Result<(), E> {
        self.show_as_written()
    }

    fn visit_i64<E: de::Error>(self, _: i64) -> Result<(), E> {
        self.show_as_written()
    }

    fn visit_f64<E: de::Error>(self, _: f64) -> Result<(), E> {
        self.show_as_written()
    }

    fn visit_bool<E: de::Error>(self, _: bool) -> Result<(), E> {
        self.show_as_written()
    }
}
