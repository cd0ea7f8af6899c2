//! What our types look like in JSON, for the crates that write schemas. Each is a string.

pub(super) struct Shape {
    /// The name among a document's schemas. A bare `Id` would clash with the application's own.
    pub(super) name: String,
    pub(super) description: &'static str,
    pub(super) example: String,
    pub(super) pattern: Option<String>,
}

/// Calls `$implement!([type parameters] Type, shape)` for each type that has a schema.
macro_rules! for_each_shape {
    ($implement:ident) => {
        $implement!([] crate::Id, json_shapes::id());
        $implement!([T: ?Sized] crate::TypedId<T>, json_shapes::id());
        $implement!([I] crate::Bigint<I>, json_shapes::id());
        $implement!([] crate::Timestamp, json_shapes::timestamp());
        $implement!([] crate::Layout, json_shapes::layout());
        #[cfg(feature = "public")]
        $implement!([T: crate::public::Kind + ?Sized] crate::public::PublicId<T>, json_shapes::public_id(T::PREFIX));
    };
}
pub(super) use for_each_shape;

pub(super) fn id() -> Shape {
    Shape {
        name: "SnowflakeId".into(),
        description: "A 64-bit Snowflake ID in decimal. It is a string because JavaScript would round the number.",
        example: "132633958809600000".into(),
        pattern: Some("^[0-9]{1,20}$".into()),
    }
}

/// The example is made without the service's keys, so it has the right shape and is no ID.
#[cfg(feature = "public")]
pub(super) fn public_id(prefix: crate::public::Prefix) -> Shape {
    Shape {
        name: format!("PublicId_{prefix}"),
        description: "An opaque ID. Send it back as it came.",
        example: format!("{prefix}_3HmWc08XpxQ6DzI8NRKjet"),
        pattern: Some(format!("^{prefix}_[0-9A-Za-z]{{22}}$")),
    }
}

/// Not of the format `date-time`, since a date alone is read too.
pub(super) fn timestamp() -> Shape {
    Shape {
        name: "SnowflakeTime".into(),
        description: "A time in RFC 3339, to the millisecond. As input, a date or Unix milliseconds also do.",
        example: "2025-01-01T00:00:00.000Z".into(),
        pattern: None,
    }
}

pub(super) fn layout() -> Shape {
    Shape {
        name: "SnowflakeLayout".into(),
        description: "How an ID's bits are divided: a preset's name, or a list of fields.",
        example: "time:41,node:10,seq:12".into(),
        pattern: None,
    }
}
