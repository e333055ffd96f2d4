//! The two ways in: the SDK's HTTP client trait, and a socket.

use std::io;
use std::time::Duration;

use aws_smithy_runtime_api::client::http::{
    HttpConnector, HttpConnectorFuture, SharedHttpClient, SharedHttpConnector, http_client_fn,
};
use aws_smithy_runtime_api::client::orchestrator::{HttpRequest, HttpResponse};
use aws_smithy_runtime_api::client::result::ConnectorError;
use aws_smithy_types::body::SdkBody;
use bytes::Bytes;
use http_body_util::{BodyExt, Full, Limited};
use hyper::body::Incoming;
use hyper::server::conn::http1;
use hyper::service::service_fn;
use hyper_util::rt::TokioIo;
use tokio::net::TcpListener;
use tokio::task::JoinSet;

use crate::simulator::Simulator;
use crate::wire;

/// Far above any request that these APIs accept.
const MAX_BODY_BYTES: usize = 4 << 20;

impl Simulator {
    /// An HTTP client for the AWS SDK that hands each request to the simulator, whatever its
    /// endpoint. It opens no connection.
    pub fn http_client(&self) -> SharedHttpClient {
        let connector = SharedHttpConnector::new(InProcess(self.clone()));
        http_client_fn(move |_, _| connector.clone())
    }

    /// Answers HTTP on `listener` until the future is dropped, which also closes the connections.
    ///
    /// Service and region are read from the signature's credential scope, so one endpoint serves
    /// them all. The signature itself is not checked: listen on loopback only.
    pub async fn serve(self, listener: TcpListener) {
        let mut connections = JoinSet::new();
        loop {
            let Ok((stream, _)) = listener.accept().await else {
                // A client that gave up, or no file descriptor to spare. Both pass.
                tokio::time::sleep(Duration::from_millis(50)).await;
                continue;
            };
            while connections.try_join_next().is_some() {}
            let simulator = self.clone();
            let service = service_fn(move |request| simulator.clone().answer(request));
            connections
                .spawn(http1::Builder::new().serve_connection(TokioIo::new(stream), service));
        }
    }

    /// An error from here makes hyper drop the connection without a reply.
    async fn answer(
        self,
        request: http::Request<Incoming>,
    ) -> io::Result<http::Response<Full<Bytes>>> {
        let (head, body) = request.into_parts();
        let body = Limited::new(body, MAX_BODY_BYTES).collect().await.map_err(io::Error::other)?;
        let response = self.exchange(&http::Request::from_parts(head, body.to_bytes())).await?;
        Ok(response.map(Full::from))
    }

    pub(crate) async fn exchange(
        &self,
        request: &http::Request<Bytes>,
    ) -> io::Result<http::Response<String>> {
        let one_way = self.engine().settings.latency / 2;
        travel(one_way).await;
        let response = match wire::decode(request) {
            Ok(request) => {
                self.engine().handle(&request).map(|result| wire::encode(request.service, result))
            }
            Err((service, error)) => Some(wire::encode(service, Err(error))),
        };
        travel(one_way).await;
        response.ok_or_else(|| {
            io::Error::new(io::ErrorKind::ConnectionReset, "the simulator lost the reply")
        })
    }
}

async fn travel(time: Duration) {
    if time.is_zero() {
        // Even a sleep of nothing waits for the timer's next tick.
        tokio::task::yield_now().await;
    } else {
        tokio::time::sleep(time).await;
    }
}

#[derive(Debug)]
pub(crate) struct InProcess(pub(crate) Simulator);

impl HttpConnector for InProcess {
    fn call(&self, request: HttpRequest) -> HttpConnectorFuture {
        let simulator = self.0.clone();
        HttpConnectorFuture::new(async move {
            let request =
                request.try_into_http1x().map_err(|error| ConnectorError::user(error.into()))?;
            let (head, body) = request.into_parts();
            // Reading the body to its end tells the SDK's stall detector that the upload is over.
            let body = body.collect().await.map_err(ConnectorError::user)?;
            let request = http::Request::from_parts(head, body.to_bytes());
            let response = simulator
                .exchange(&request)
                .await
                .map_err(|error| ConnectorError::io(error.into()))?;
            HttpResponse::try_from(response.map(SdkBody::from))
                .map_err(|error| ConnectorError::other(error.into(), None))
        })
    }
}
