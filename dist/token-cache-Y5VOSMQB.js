import{createRequire as __createRequire}from"node:module";const require=__createRequire(import.meta.url);globalThis.__heapIsSet??=(require("node:v8").setFlagsFromString("--semi-space-growth-factor=1"),true);
import{a}from"./chunk-6YLAUSBR.js";import"./chunk-KLFF45O3.js";import"./chunk-LLXBTDLV.js";import"./chunk-6FP56TAM.js";export{a as TokenCache};
