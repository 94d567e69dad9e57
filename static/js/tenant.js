// Keeps this tab in the tenant that it shows, whichever one another tab switches to. See tenants/shown.py.

const PARAMETER = "in_tenant";
const { content: shown, dataset } = document.querySelector("meta[name=tenant]");
// Somebody with one tenant keeps plain addresses, until another tab shows a second one.
let named = "several" in dataset || new URLSearchParams(location.search).has(PARAMETER);

export const tenantHeader = shown ? { "X-Tenant": shown } : {};

export function inTenant(address) {
  const url = new URL(address, location.href);
  if (shown) url.searchParams.set(PARAMETER, shown);
  else url.searchParams.delete(PARAMETER);
  return url;
}

/** A reload then stays in the tenant, and links, images and downloads carry it in their referrer. */
function nameInAddress() {
  if (named) history.replaceState(history.state, "", inTenant(location.href));
}

const tabs = new BroadcastChannel("tenant");
tabs.onmessage = ({ data }) => {
  named ||= data !== shown;
  nameInAddress();
};
if (shown) tabs.postMessage(shown);
nameInAddress();

addEventListener("popstate", nameInAddress);
document.addEventListener("htmx:pushedIntoHistory", nameInAddress);
document.addEventListener("htmx:replacedInHistory", nameInAddress);
document.addEventListener("htmx:configRequest", (event) => Object.assign(event.detail.headers, tenantHeader));
