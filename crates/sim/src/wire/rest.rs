//! The REST-JSON protocol of EKS, EFS and Lambda, read into the same flat parameters as the others.

use bytes::Bytes;

use super::{Request, json};
use crate::error::{ApiError, ApiResult};
use crate::service::Service;

const ROUTES: &[(Service, &str, &str, &str)] = &[
    (Service::Eks, "GET", "/clusters", "ListClusters"),
    (Service::Eks, "POST", "/clusters", "CreateCluster"),
    (Service::Eks, "GET", "/clusters/{name}", "DescribeCluster"),
    (Service::Eks, "DELETE", "/clusters/{name}", "DeleteCluster"),
    (Service::Eks, "GET", "/clusters/{name}/node-groups", "ListNodegroups"),
    (Service::Eks, "GET", "/clusters/{name}/node-groups/{nodegroupName}", "DescribeNodegroup"),
    (Service::Eks, "DELETE", "/clusters/{name}/node-groups/{nodegroupName}", "DeleteNodegroup"),
    (Service::Eks, "GET", "/clusters/{name}/fargate-profiles", "ListFargateProfiles"),
    (Service::Efs, "GET", "/2015-02-01/file-systems", "DescribeFileSystems"),
    (Service::Efs, "POST", "/2015-02-01/file-systems", "CreateFileSystem"),
    (Service::Efs, "DELETE", "/2015-02-01/file-systems/{FileSystemId}", "DeleteFileSystem"),
    (Service::Efs, "POST", "/2015-02-01/mount-targets", "CreateMountTarget"),
    (
        Service::Efs,
        "GET",
        "/2015-02-01/mount-targets/{MountTargetId}/security-groups",
        "DescribeMountTargetSecurityGroups",
    ),
    (Service::Efs, "GET", "/2015-02-01/mount-targets", "DescribeMountTargets"),
    (Service::Efs, "DELETE", "/2015-02-01/mount-targets/{MountTargetId}", "DeleteMountTarget"),
    (Service::Lambda, "GET", "/2015-03-31/functions", "ListFunctions"),
    (
        Service::Lambda,
        "PUT",
        "/2015-03-31/functions/{FunctionName}/configuration",
        "UpdateFunctionConfiguration",
    ),
];

pub(super) fn decode(
    region: &str,
    service: Service,
    request: &http::Request<Bytes>,
) -> ApiResult<Request> {
    let (method, path) = (request.method().as_str(), request.uri().path());
    let mut routes = ROUTES.iter().filter(|route| (route.0, route.1) == (service, method));
    let Some((action, mut params)) =
        routes.find_map(|route| Some((route.3, labels(route.2, path)?)))
    else {
        let message = format!("The simulator has no action at {method} {path}");
        return Err(ApiError::new("UnknownOperationException", message).with_status(404));
    };
    let query = request.uri().query().unwrap_or_default();
    params.extend(form_urlencoded::parse(query.as_bytes()).into_owned());
    params.extend(json::read(request.body())?);
    Request::new(region, service, action, params.into_iter().collect())
}

/// The values of the pattern's `{labels}`, if the path fits it.
fn labels(pattern: &str, path: &str) -> Option<Vec<(String, String)>> {
    let mut found = Vec::new();
    let mut parts = path.split('/');
    for wanted in pattern.split('/') {
        let part = parts.next()?;
        match wanted.strip_prefix('{').and_then(|label| label.strip_suffix('}')) {
            Some(label) => found.push((label.to_owned(), part.to_owned())),
            None if wanted == part => {}
            None => return None,
        }
    }
    parts.next().is_none().then_some(found)
}
