//! Intermediaries between the client and a loopback server: a TLS terminator and a CONNECT proxy.

use std::{
    io::{self, BufRead, BufReader, ErrorKind, Read, Write},
    net::TcpStream,
    sync::{Arc, Mutex},
    time::{Duration, UNIX_EPOCH},
};

use rcgen::{
    BasicConstraints, CertificateParams, CertifiedIssuer, DnType, ExtendedKeyUsagePurpose, IsCa,
    KeyPair,
};
use rustls::{ServerConfig, ServerConnection, StreamOwned, pki_types::PrivatePkcs8KeyDer};

use super::listener::LoopbackListener;

/// One thread relays both directions, and switches direction when a read times out.
const READ_TIMEOUT: Duration = Duration::from_millis(2);
/// macOS rejects a certificate that is valid for much more than two years.
const CERTIFICATE_VALIDITY_MARGIN: Duration = Duration::from_hours(30 * 24);

/// A certificate authority that no system trusts.
pub(crate) struct TestCa(CertifiedIssuer<'static, KeyPair>);

impl TestCa {
    pub(crate) fn new(common_name: &str) -> Self {
        let mut params = CertificateParams::default();
        params.is_ca = IsCa::Ca(BasicConstraints::Unconstrained);
        params
            .distinguished_name
            .push(DnType::CommonName, common_name);
        Self(CertifiedIssuer::self_signed(params, KeyPair::generate().unwrap()).unwrap())
    }

    pub(crate) fn to_pem(&self) -> String {
        self.0.pem()
    }

    fn build_server_config(&self, host_name: &str) -> ServerConfig {
        let key_pair = KeyPair::generate().unwrap();
        let now = rcgen::date_time_ymd(1970, 1, 1) + UNIX_EPOCH.elapsed().unwrap();
        let mut params = CertificateParams::new([host_name.to_owned()]).unwrap();
        params.extended_key_usages = vec![ExtendedKeyUsagePurpose::ServerAuth];
        params.not_before = now - CERTIFICATE_VALIDITY_MARGIN;
        params.not_after = now + CERTIFICATE_VALIDITY_MARGIN;
        let certificate = params.signed_by(&key_pair, &self.0).unwrap();
        let private_key = PrivatePkcs8KeyDer::from(key_pair.serialize_der());
        ServerConfig::builder_with_provider(Arc::new(rustls::crypto::aws_lc_rs::default_provider()))
            .with_safe_default_protocol_versions()
            .unwrap()
            .with_no_client_auth()
            .with_single_cert(vec![certificate.der().clone()], private_key.into())
            .unwrap()
    }
}

/// Serves a plain HTTP server over HTTPS.
pub(crate) struct TlsProxy(LoopbackListener);

impl TlsProxy {
    /// Relays to `origin`, and presents a certificate that `ca` issued for `host_name`.
    pub(crate) fn start(ca: &TestCa, host_name: &str, origin: &str) -> Self {
        let config = Arc::new(ca.build_server_config(host_name));
        let (_, port) = origin.rsplit_once(':').unwrap();
        let port = port.parse().unwrap();
        Self(LoopbackListener::start(move |socket| {
            socket.set_read_timeout(Some(READ_TIMEOUT)).unwrap();
            let connection = ServerConnection::new(config.clone()).unwrap();
            let _ = relay_connection(StreamOwned::new(connection, socket), port);
        }))
    }

    pub(crate) fn get_url(&self) -> String {
        format!("https://{}/mcp", self.0.get_address())
    }
}

/// A proxy that accepts `CONNECT`, and resolves every host name to the loopback address.
pub(crate) struct ConnectProxy {
    listener: LoopbackListener,
    request_heads: Arc<Mutex<Vec<String>>>,
}

impl ConnectProxy {
    pub(crate) fn start() -> Self {
        let request_heads = Arc::<Mutex<Vec<String>>>::default();
        let listener = LoopbackListener::start({
            let request_heads = request_heads.clone();
            move |socket| {
                let head = read_http_head(socket).join("\n");
                request_heads.lock().unwrap().push(head.clone());
                let _ = open_tunnel(socket, &head);
            }
        });
        Self {
            listener,
            request_heads,
        }
    }

    pub(crate) fn get_port(&self) -> u16 {
        self.listener.get_address().port()
    }

    /// Returns the request line and the headers of each request.
    pub(crate) fn get_request_heads(&self) -> Vec<String> {
        self.request_heads.lock().unwrap().clone()
    }
}

/// Reads the start line and the header lines of an HTTP message.
pub(crate) fn read_http_head(socket: &TcpStream) -> Vec<String> {
    let lines = BufReader::new(socket).lines().map_while(Result::ok);
    lines.take_while(|line| !line.is_empty()).collect()
}

/// `head` starts with `CONNECT host:port`.
fn open_tunnel(mut socket: &TcpStream, head: &str) -> io::Result<()> {
    let port = head.split([' ', ':']).nth(2).unwrap_or_default();
    let port = port.parse().map_err(io::Error::other)?;
    socket.write_all(b"HTTP/1.1 200 OK\r\n\r\n")?;
    socket.set_read_timeout(Some(READ_TIMEOUT))?;
    relay_connection(socket, port)
}

/// Relays between `client` and a loopback port, until either side closes.
fn relay_connection(mut client: impl Read + Write, port: u16) -> io::Result<()> {
    let mut server = TcpStream::connect(("127.0.0.1", port))?;
    server.set_read_timeout(Some(READ_TIMEOUT))?;
    loop {
        forward_bytes(&mut client, &mut server)?;
        forward_bytes(&mut server, &mut client)?;
    }
}

/// Forwards the bytes that are available. Fails with `UnexpectedEof` if `source` is closed.
fn forward_bytes(source: &mut impl Read, destination: &mut impl Write) -> io::Result<()> {
    let mut buffer = [0; 16 << 10];
    match source.read(&mut buffer) {
        Ok(0) => Err(ErrorKind::UnexpectedEof.into()),
        Ok(length) => {
            destination.write_all(&buffer[..length])?;
            destination.flush()
        }
        Err(error) if matches!(error.kind(), ErrorKind::WouldBlock | ErrorKind::Interrupted) => {
            Ok(())
        }
        Err(error) => Err(error),
    }
}
