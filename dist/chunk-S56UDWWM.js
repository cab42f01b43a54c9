import{createRequire as __createRequire}from"node:module";const require=__createRequire(import.meta.url);globalThis.__heapIsSet??=(require("node:v8").setFlagsFromString("--semi-space-growth-factor=1"),true);
import{c as o}from"./chunk-6FP56TAM.js";var n=o(()=>{throw new Error("This optional package is not bundled.")});export{n as a};
