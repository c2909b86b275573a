//! Connections to servers: transports, protocol eras, authorization, settings and notifications.

mod catalog;
mod config;
mod credentials;
mod discovery;
mod elicitation;
mod eras;
mod event_streams;
mod fixture;
mod http;
mod inputs;
mod legacy_sse;
mod lifecycle;
mod network;
mod notifications;
mod oauth;
mod revocation;
mod stdio;
mod tasks;
