import{createRequire as __createRequire}from"node:module";const require=__createRequire(import.meta.url);
var e={verified:0,unverified:0,no_change:0,skipped:0,checks_failed:1,error:2,partial:3,blocked:4,not_applied:5,interrupted:130},o={allow:0,deny:1,ask:3};export{e as a,o as b};
