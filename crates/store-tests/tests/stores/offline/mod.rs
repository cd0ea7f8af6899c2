//! What can be shown without a real server.

mod etcd_replies;
mod unanswered;
mod urls;
