import{createRequire as __createRequire}from"node:module";const require=__createRequire(import.meta.url);
import{c as r}from"./chunk-GF75X4SZ.js";import{once as t}from"node:events";async function n(o=console.error){await t(r(o).signal,"abort")}export{n as a};
