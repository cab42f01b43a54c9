import{createRequire as __createRequire}from"node:module";const require=__createRequire(import.meta.url);globalThis.__heapIsSet??=(require("node:v8").setFlagsFromString("--semi-space-growth-factor=1"),true);
import{A as a}from"./chunk-VBVKTN2K.js";import"./chunk-6FP56TAM.js";export{a as WorkloadIdentityAuth};
