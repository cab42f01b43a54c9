export { createFetch } from "../../proxy.ts";
