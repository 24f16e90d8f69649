#pragma once  // see ../core.hpp
