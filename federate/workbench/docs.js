// The REST API's description. Requests tried here carry the workbench's session.
import { SwaggerUI } from "./vendor/swagger-ui.js";
import { get } from "./lib/api.js";

const theme = localStorage.getItem("federate-theme");
const isDark = theme ? theme === "dark" : matchMedia("(prefers-color-scheme: dark)").matches;
document.documentElement.classList.toggle("dark-mode", isDark);

try {
  // Only the browser knows where a proxy has mounted the server.
  const servers = [{ url: new URL(".", location).href.slice(0, -1) }];
  const spec = { ...(await get("openapi.json")), servers };
  SwaggerUI({ spec, dom_id: "#routes", validatorUrl: null, defaultModelsExpandDepth: 0 });
} catch (error) {
  const textContent = error.status === 401 ? "Sign in to the workbench to see the REST API." : error.message;
  Object.assign(document.getElementById("failure"), { textContent, hidden: false });
}
