import{createRequire as __createRequire}from"node:module";const require=__createRequire(import.meta.url);globalThis.__heapIsSet??=(require("node:v8").setFlagsFromString("--semi-space-growth-factor=1"),true);
if(process.env.STATE_folder&&!process.env.STATE_finished){let{runPost:e}=await import("./post-step-KXAIL2ZV.js");await e(process.env.STATE_folder)}
