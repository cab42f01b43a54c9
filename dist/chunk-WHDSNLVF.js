import{createRequire as __createRequire}from"node:module";const require=__createRequire(import.meta.url);
import{c as o}from"./chunk-7SUFPW6A.js";var n=o(()=>{throw new Error("This optional package is not bundled.")});export{n as a};
