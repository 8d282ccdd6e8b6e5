#include "client/library/refusal.h"

#include <gtest/gtest.h>

namespace cleave::client {
namespace {

TEST(RefusalTest, TheServersAccountOutlivesACancelThatCrossesIt) {
  v1::Refusal sent;
  sent.set_code(grpc::UNAVAILABLE);
  sent.set_reason("SHUTTING_DOWN");
  sent.set_message("the server is shutting down");

  const v1::Refusal heard =
      RefusalOf({grpc::CANCELLED, "Stream removed", StatusOf(sent).error_details()});
  EXPECT_EQ(heard.SerializeAsString(), sent.SerializeAsString());
  EXPECT_TRUE(IsOutage(heard));
}

TEST(RefusalTest, WithoutDetailsItIsGrpcs) {
  const v1::Refusal heard = RefusalOf({grpc::RESOURCE_EXHAUSTED, "too large"});
  EXPECT_EQ(heard.code(), grpc::RESOURCE_EXHAUSTED);
  EXPECT_EQ(heard.message(), "too large");
  EXPECT_FALSE(IsOutage(heard));
}

}  // namespace
}  // namespace cleave::client
